function cudafit_drop($name, $entry) {
  $list = "$([Environment]::GetEnvironmentVariable($name))".Split([IO.Path]::PathSeparator)
  if ($list -ccontains $entry) { Set-Item "env:$name" (($list -cne $entry) -join [IO.Path]::PathSeparator) }
}
function cudafit_prepend($name, $entry) {
  cudafit_drop $name $entry
  $list = @($entry, [Environment]::GetEnvironmentVariable($name)) | Where-Object { $_ }
  Set-Item "env:$name" ($list -join [IO.Path]::PathSeparator)
}

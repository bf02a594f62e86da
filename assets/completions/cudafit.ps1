Register-ArgumentCompleter -Native -CommandName cudafit, cudafit.exe -ScriptBlock {
    param($current, $line, $cursor)
    $words = @{
@WORDS@
    }
    $typed = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
    $command = "$($typed | Where-Object { ($words[''] -split ' ') -contains $_ } | Select-Object -First 1)"
    $scope = if ($command) { $command } else { 'check' }
    $key = "$scope $($typed[-1])"
    if (-not $words.ContainsKey($key)) { $key = if ($current -like '-*') { "$scope -" } else { $command } }
    $words[$key] -split ' ' | Where-Object { $_ -and $_.StartsWith($current) }
}

cudafit_drop() {
  eval "cudafit_list=:\${$1-}:"
  case $cudafit_list in *":$2:"*) ;; *) return 0 ;; esac
  while case $cudafit_list in *":$2:"*) true ;; *) false ;; esac; do
    cudafit_list=${cudafit_list%%":$2:"*}:${cudafit_list#*":$2:"}
  done
  cudafit_list=${cudafit_list#:}; cudafit_list=${cudafit_list%:}
  if [ -n "$cudafit_list" ]; then export "$1=$cudafit_list"; else unset "$1"; fi
}
cudafit_prepend() { cudafit_drop "$1" "$2"; eval "export $1=\"\$2\${$1:+:\$$1}\""; }

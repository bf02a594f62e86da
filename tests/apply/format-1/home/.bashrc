# >>> cudafit toolkit >>>
if [ -z "${CUDAFIT_TOOLKIT-}" ]; then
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
cudafit_drop PATH /home/student/cuda-11.7/bin
cudafit_drop LD_LIBRARY_PATH /home/student/cuda-11.7/lib64
export CUDA_HOME=/home/student/store/toolkits/12.4.1
export CUDA_PATH=/home/student/store/toolkits/12.4.1
cudafit_prepend PATH /home/student/store/toolkits/12.4.1/bin
cudafit_prepend LD_RUN_PATH /home/student/store/toolkits/12.4.1/lib64
unset -f cudafit_drop cudafit_prepend; unset cudafit_list
fi
# <<< cudafit toolkit <<<

# >>> cudafit fix >>>
unset CUDA_VISIBLE_DEVICES
# <<< cudafit fix <<<

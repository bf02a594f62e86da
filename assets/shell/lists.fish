function cudafit_drop
  while set -l at (contains -i -- $argv[2] $$argv[1])
    set -e $argv[1]"[$at]"
  end
  count $$argv[1] >/dev/null; or set -e $argv[1]
end
function cudafit_prepend
  cudafit_drop $argv; set -gx $argv[1] $argv[2] $$argv[1]
end

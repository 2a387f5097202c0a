# @package _global_
# Operations against the window size.
compute: false
fresh: false
outputs: [figure6]

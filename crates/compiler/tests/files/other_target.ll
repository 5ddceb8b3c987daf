; rejected: the module is for the target 'nvptx64-nvidia-cuda'
target triple = "nvptx64-nvidia-cuda"

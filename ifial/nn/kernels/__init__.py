"""Triton kernels. Each reads its inputs once, computes in float32 and writes its result once."""

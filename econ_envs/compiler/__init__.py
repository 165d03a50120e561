"""Turns methods marked `@rule` into machine code that steps one world, on a CPU or a GPU."""

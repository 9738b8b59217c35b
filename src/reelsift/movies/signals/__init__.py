"""What a list is blended from. To add a signal, write a file here and name it in `blend`."""

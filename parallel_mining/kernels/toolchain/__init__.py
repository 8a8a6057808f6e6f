"""How a kernel becomes machine code, and how it is cached and called."""

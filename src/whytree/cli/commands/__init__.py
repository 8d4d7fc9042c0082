"""One module per subcommand. A function's parameters are its options, its docstring its help."""

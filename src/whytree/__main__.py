"""`python -m whytree`."""

from whytree.cli import main

if __name__ == "__main__":
    main()

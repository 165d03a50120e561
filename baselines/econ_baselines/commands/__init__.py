"""One module for each of `econ`'s commands. Each imports what it needs when it runs, so help is instant."""

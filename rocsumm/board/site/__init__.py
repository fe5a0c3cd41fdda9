"""The static site: pages, plots and data, as file names and their content."""

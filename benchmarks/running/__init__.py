"""From a suite to a results folder: planning the cells, running them here or on a cluster, and saving each one."""

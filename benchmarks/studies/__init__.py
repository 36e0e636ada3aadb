"""Human studies: their design, a pilot in simulation, and the analysis of their logs."""

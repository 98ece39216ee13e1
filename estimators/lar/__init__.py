"""Group least angle regression: GLAR on ARX models, and SSGLAR on stable splines."""

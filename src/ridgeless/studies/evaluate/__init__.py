"""One asset's forecasts, traded after costs and compared with simpler rules."""

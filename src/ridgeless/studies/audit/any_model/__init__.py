"""The audit of any forecasts through time: of any model, horizon and number of assets."""

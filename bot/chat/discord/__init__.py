"""Discord, through application commands and the gateway."""

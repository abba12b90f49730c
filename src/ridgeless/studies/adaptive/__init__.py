"""`ridgeless.adaptive`: expanding fits of many kinds, averaged by how well they predict."""

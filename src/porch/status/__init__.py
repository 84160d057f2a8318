"""The record: `status.yaml`, its model, and where its true copy is."""

"""The devices that the runtime can drive."""

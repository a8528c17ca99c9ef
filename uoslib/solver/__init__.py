"""The numerical methods: codes, convex hulls and linear programs."""

package main

// clientCommands talk to a running server.
type clientCommands struct{}

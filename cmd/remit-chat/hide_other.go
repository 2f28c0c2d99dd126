//go:build !linux

package main

func hideFromOtherProcesses() error { return nil }

package main

// void c_outer(char *page);
// void catch_signal(char *page);
import "C"

import (
	"runtime"
	"syscall"
)

//export calledBack
func calledBack() { touch() }

//go:noinline
func callsC() { C.c_outer((*C.char)(freshPage())) }

//go:noinline
func isSignalled() {
	runtime.LockOSThread()
	C.catch_signal((*C.char)(freshPage()))
	syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), syscall.SIGUSR1)
}

func init() { withC = func() { callsC(); isSignalled() } }

//export fromHost
func fromHost() { main() }

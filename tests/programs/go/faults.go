// Takes page faults in known places, and prints the stack that Go's own runtime sees in each.
package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

func freshPage() unsafe.Pointer {
	page, _ := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	return unsafe.Pointer(&page[0])
}

// One line for the stack, innermost first: FUNCTION FILE:LINE;...
func show(callers []uintptr) {
	for frames, more := runtime.CallersFrames(callers), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		print(frame.Function, " ", frame.File, ":", frame.Line, ";")
	}
	println()
}

//go:noinline
func touch() {
	var callers [100]uintptr
	*(*byte)(freshPage()) = 1
	show(callers[:runtime.Callers(2, callers[:])])
}

// runtime.Callers writes its result while on the system stack.
//
//go:noinline
func onSystemStack() {
	callers := (*[100]uintptr)(freshPage())
	show(callers[:runtime.Callers(1, callers[:])])
}

func inner() { touch() }
func outer() { inner() }

type box struct{ calls int }

//go:noinline
func (b *box) method() { outer(); b.calls++ }

//go:noinline
func panics(p *int) int {
	defer func() { recover(); touch() }()
	return *p
}

// Its frames overflow the copy of the stack.
//
//go:noinline
func large(depth int, leaf func()) byte {
	var room [2000]byte
	room[depth] = 1
	if depth == 0 {
		leaf()
		return 0
	}
	return large(depth-1, leaf) + room[depth/2]
}

//go:noinline
func tooDeep() { *(*byte)(freshPage()) = 1 }

var withC = func() {}

func main() {
	done := make(chan bool)
	go func() { new(box).method(); onSystemStack(); done <- true }()
	<-done
	panics(nil)
	large(20, touch)
	large(200, tooDeep)
	withC()
}

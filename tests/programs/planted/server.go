// Once its input has ended, serves requests of its own, which spend their time in plantedGo().
package main

import (
	"fmt"
	"io"
	"os"
)

//go:noinline
func plantedGo(sum int) int {
	for i := 0; i < 1000000; i++ {
		sum = (sum*31 + i) % 1000003
	}
	return sum
}

func main() {
	io.ReadAll(os.Stdin)
	answers := make(chan int)
	for request := 0; request < 200; request++ {
		go func(request int) { answers <- plantedGo(request) }(request)
		<-answers
	}
	fmt.Println("done")
}

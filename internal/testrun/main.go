// Command testrun runs "go test" with its arguments, and ends with a line that says what was skipped and why.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

func main() {
	command := exec.Command("go", append([]string{"test", "-json"}, os.Args[1:]...)...)
	command.Stderr = os.Stderr
	events, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if err := errors.Join(summarise(events, os.Stdout), command.Wait()); err != nil {
		os.Exit(1)
	}
}

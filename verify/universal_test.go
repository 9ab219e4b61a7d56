package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestAUniversalBinaryGetsOneFinding(t *testing.T) {
	given(t, pkgOf("app-fat", artifact.AMD64, artifact.ARM64)).want("error dylib-missing " + appPath)
}

func TestAPkgThatDeclaresNoArchitectureIsNotSaidToBeForOne(t *testing.T) {
	given(t, pkgOf("plain-amd64")).want("error arch-missing[arm64] " + appPath).says("declares no architecture")
}

package prune_test

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

package config

// Verify holds the project's own checks, each a shell command.
type Verify struct {
	Build string `yaml:"build"`
	Test  string `yaml:"test"`
	Lint  string `yaml:"lint"`
}

// Proof says what completion does with the evidence that a change is tested.
type Proof string

// The settings of proof.
const (
	ProofOff     Proof = "off"
	ProofReport  Proof = "report"
	ProofRequire Proof = "require"
)

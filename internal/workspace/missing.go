package workspace

import "remit/internal/fault"

// Missing returns the refusal of a path at which there is no file.
func Missing(rel string) error {
	return fault.New(fault.NotFound, "%s does not exist", rel).With("path", rel).
		Then("Check the path with list_files; write_to_file creates a file.")
}

package rust

import (
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

var (
	testAttribute = lazy.Regexp(`^(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)(\(|$)`)
	testCondition = lazy.Regexp(`^cfg\((test|all\((.*,)?test(,.*)?\))\)$`)
)

// MarksTest reports whether an attribute, written without spaces or brackets, makes a function a test.
func MarksTest(attribute string) bool { return testAttribute().MatchString(attribute) }

// isForTests reports whether such an attribute keeps an item out of every build but that of the tests.
func isForTests(attribute string) bool {
	return strings.Contains(attribute, "test") && (MarksTest(attribute) || testCondition().MatchString(attribute))
}

func attributeText(p syntax.Part, src []byte) string {
	return strings.Join(strings.Fields(p.Child("attribute").Text(src)), "")
}

// TestRanges returns the byte ranges of a file's test code, in order. A file with tests at its top and nothing public is
// all test code, since it is the body of a #[cfg(test)] module.
func TestRanges(src []byte) [][2]int {
	root, err := syntax.Sketch(syntax.Rust, src, Patch)
	if err != nil {
		return nil
	}
	hasTests, ships := false, false
	for _, p := range root.Parts {
		hasTests = hasTests || p.Type == "attribute_item" && MarksTest(attributeText(p, src))
		ships = ships || p.Child("visibility_modifier").Type != "" || p.Child("identifier").Text(src) == "main" || p.Type == "impl_item"
		if p.Type == "inner_attribute_item" && isForTests(attributeText(p, src)) {
			return [][2]int{{0, len(src)}}
		}
	}
	if hasTests && !ships {
		return [][2]int{{0, len(src)}}
	}
	return testRanges(root, src)
}

func testRanges(list syntax.Part, src []byte) (found [][2]int) {
	start, marked := -1, false
	for _, p := range list.Parts {
		if start < 0 {
			start = int(p.Start)
		}
		switch {
		case p.Type == "attribute_item":
			marked = marked || isForTests(attributeText(p, src))
			continue
		case strings.HasSuffix(p.Type, "_comment"):
			continue
		case marked:
			found = append(found, [2]int{start, int(p.End)})
		default:
			found = append(found, testRanges(p.Child("declaration_list"), src)...)
		}
		start, marked = -1, false
	}
	return found
}

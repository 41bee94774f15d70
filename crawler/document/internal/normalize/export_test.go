package normalize

// TableRows returns the name of the fixture that each row of each table must have.
func TableRows() (fixtures []string) {
	for _, row := range highlighters {
		fixtures = append(fixtures, "code/"+row.name)
	}
	for _, row := range tabStyles {
		fixtures = append(fixtures, "tabs/"+row.name)
	}
	for _, row := range admonitionStyles {
		fixtures = append(fixtures, "admonitions/"+row.name)
	}
	return fixtures
}

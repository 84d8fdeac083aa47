"""Finding the command."""


def test_a_misspelt_command_suggests_the_right_one(perch):
    assert "did you mean 'version'?" in perch("verison", status=1).stderr


def test_a_failed_write_is_an_error(perch):
    with open("/dev/full", "w") as full:
        assert "No space left" in perch("version", stdout=full, status=1).stderr

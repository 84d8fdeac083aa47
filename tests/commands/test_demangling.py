"""C++ names: as c++filt spells them, and those that are too new or too long for it."""
import re
from pathlib import Path

import pytest
from placed_samples import functions, names, run, sampled


def shown(perch, mangled):
    Path("f.s").write_text("".join(f'.type "{name}", %function\n"{name}": nop\n.size "{name}", .-"{name}"\n'
                                   for name in mangled))
    run("gcc", "-shared", "-nostdlib", "f.s", "-o", "f.so")
    known = functions("f.so")
    return names(perch, sampled("f.so", [known[name][0] for name in mangled]))[0]


@pytest.mark.parametrize("library", ["libstdc++.a", "libasan.a"])
def test_a_library_is_spelled_as_by_cxxfilt(perch, library):
    path = run("gcc", f"-print-file-name={library}").strip()
    if not Path(path).is_file():
        pytest.skip(f"{library} is not installed")
    mangled = sorted(set(re.findall(r" (_Z\S+)", run("nm", "--quiet", path))))
    pairs = zip(mangled, run("c++filt", "--no-verbose", input="\n".join(mangled)).splitlines())
    expected = {name: plain for name, plain in pairs if plain != name}
    assert len(expected) > 1000 and shown(perch, expected) == list(expected.values())


def test_declarators_and_expressions_are_spelled_as_by_cxxfilt(perch):
    mangled = """
        _Z1fPFPA3_iiE _Z1fM1AKFvvOE _Z1fRA2_A3_Ki _Z1fKPFviE _Z1fM1Ai _Z1fPDoFvvE _Z1fDv4_f _Z1fCd _Z1fDF16_ _Z1fU3AS1i
        _Z1fIiEPFvcET_ _Z1fIRiEvOT_ _Z1fIKiEvRKT_ _Z1fIJicEEvDpRKT_ _ZN1AcvT_IiEEv _ZN1AltIiEEbT_ _Zli2_kmy
        _Z1fILb1ELin5ELc97ELm7ELDnEEvv _Z1fIXadL_ZN1A1gEvEEEvv _Z1fIiEDTplfp_Li1EET_ _Z1fIiEDTquLb1Efp_fp_ET_
        _Z1fIiEDTcldtfp_3getLi2EEET_ _Z1fIiEDTscT_fp_ET_ _Z1fIJiiEEDTsZT_EDpT_ _Z1fIiEDTtlT_Li1EEEv
        _Z1fIiEN1AIXsr1BIT_EE5valueEE4typeEv _Z1fIiEN1AIXsr1BIT_E5valueEE4typeEv _Z1fIiEDTixfp_Li0EET_
        _ZZ1fvENKUlT_E0_clIiEEDaS_ _ZZ1fvEs _ZZ1fiEd_NKUlvE_clEv _ZN1AUt_1gEv _ZN1A1fB5cxx11Ev _ZN1BCI11AEi
        _ZThn8_N1A1fEv _ZTv0_n24_N1A1fEv _ZTch0_h16_N1A1fEv _ZTW1x _Z1fv.isra.0.cold _ZW3mod1fNS_1AE
    """.split()
    expected = run("c++filt", "--no-verbose", *mangled).splitlines()
    assert not set(expected) & set(mangled) and shown(perch, mangled) == expected


def test_newer_manglings(perch):
    spellings = {
        "_Z11constrainedITkSt8integrallEvT_": "void constrained<long>(long)",
        "_Z13with_requiresIlQgtstT_Li2EEvS0_": "void with_requires<long>(long)",
        "_Z6sfinaeIlTnNSt9enable_ifIXgtstT_Li2EEiE4typeELi0EEvS1_": "void sfinae<long, 0>(long)",
        "_Z8by_valueITnDaLl30000000EEvv": "void by_value<30000000l>()",
        "_Z4packITpTnDaJLi1ELi2EEEvv": "void pack<1, 2>()",
        "_Z5outerITtTpTyESt6vectorEvv": "void outer<std::vector>()",
        "_Z8trailingIiEvT_QrqXplfp_fp_NR1CIiETNS0_1xEE": "void trailing<int>(int)",
        "_ZNH1S3fooES_i": "S::foo(this S, int)",
        "_ZN1SF4pairEv": "S::pair[friend]()",
        "_Z4bitsDB7_DU9_": "bits(_BitInt(7), unsigned _BitInt(9))",
        "_ZZ1fvENKUlTyTniT_E_clIiLi1EEEDaS_":
            "auto f()::{lambda<typename $T0, int $N1>($T0)#1}::operator()<int, 1>(int) const",
        "_ZL5table.llvm.67705": "table [clone .llvm.67705]",
        "_Z5emptyIJEiEvv": "void empty<int>()",
    }
    assert shown(perch, spellings) == list(spellings.values())


def test_long_and_deep_names(perch):
    types = [f"Type{i}" for i in range(1000, 5000)]
    spellings = {"_Z4wideI" + "".join(f"8{name}" for name in types) + "Evv": f"void wide<{', '.join(types)}>()",
                 "_Z4deep" + "1AI" * 200 + "i" + "E" * 200: "deep(" + "A<" * 200 + "int>" + " >" * 199 + ")"}
    assert shown(perch, spellings) == list(spellings.values())


def test_names_that_never_end_stay_mangled(perch):
    units = "P K 1aI Z J Xng Ul TpT Tt Th0_ F A_ M L_Z1fI Dp DTcl TkN1aI Z1fvE".split()
    endless = [start + unit * (30000 // len(unit)) for unit in units for start in ("_Z", "_Z1fI")]
    endless += ["_Z1fIT_EvT_", "_Z1fIJT_EEvDpT_", "_ZN1a" + "B1b" * 9000 + "Ev", "_Z1fS_", "_Z99f"]
    assert shown(perch, endless) == endless

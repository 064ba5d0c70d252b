use std::io::Write;
use std::path::PathBuf;

use proptest::prelude::*;

use super::*;
use crate::format::{Value, same_value};
use crate::testing::seeded;

type File<'a> = (&'a str, &'a [u8]);

#[derive(Debug, PartialEq)]
struct Recording {
    arguments: Vec<Vec<f64>>,
    results: Vec<(String, Vec<f64>)>,
}

fn read_as(format: Format, recorded: &[File], input: &[File], arity: usize) -> Result<Recording> {
    let folder = tempfile::tempdir().unwrap();
    let save = |files: &[File]| -> Vec<PathBuf> {
        let paths = files.iter().map(|(name, _)| folder.path().join(name));
        paths
            .zip(files)
            .map(|(path, file)| std::fs::write(&path, file.1).map(|()| path).unwrap())
            .collect()
    };
    let read = read_recording(&save(recorded), &save(input), arity, (format, format))?;
    Ok(Recording {
        arguments: read.arguments.iter().map(Column::values).collect(),
        results: read.results.into_iter().map(|(name, column)| (name, column.values())).collect(),
    })
}

fn csv(text: &str) -> Result<Recording> {
    read_as(Format::F32, &[("r.csv", text.as_bytes())], &[], 1)
}

#[track_caller]
fn assert_refused(result: Result<Recording>, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.exit_status() == 2 && error.to_string().contains(cause), "{error}");
}

fn npy(descr: &str, fortran: bool, shape: &str, body: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), body]
        .concat()
}

fn f32_npy(values: &[f64]) -> Vec<u8> {
    npy("<f4", false, &format!("({},)", values.len()), &Format::F32.pack(values.iter().copied()))
}

#[test]
fn csv_as_people_save_it_reads_like_a_clean_one() {
    let clean = csv("x,mine\n0x1.8p+0,-inf\n2,0.25\n").unwrap();
    assert_eq!(clean.arguments, [[1.5, 2.0]]);
    assert_eq!(clean.results, [("mine".to_owned(), vec![f64::NEG_INFINITY, 0.25])]);
    for text in [
        "\u{feff}x,mine\r\n1.5,-Inf\r\n2,0.25\r\n",
        "x,mine\r1.5,-Infinity\r2,2.5E-1",
        "Results of run 7, 2024\n\nX ; mine\n1,5;-INF\n;\n2;0,25\n\n",
        "sep=;\nx;mine;\n1.5;-inf;\n2;0.25;\n",
        "x\tmine\n1,500\t-inf\n2\t0,25\n",
        "x\tmine\n1,500\t-inf\n2,000\t0,250\n",
        "mine\tx\n-inf\t+1.5\n.25\t2.\n",
        "# x,mine\n1.5,-inf\n# second half\n2,0.25\n",
        "\"\",\"x\",\"mine\"\n\"1\",1.5,-Inf\n\"2\",2,0.25\n",
        ",Unnamed: 0,index,x,mine\n0,0,0,1.5,-inf\n1,1,1,2,0.25\n",
        "# x mine\n1.500000000000000000e+00 -inf\n# half 2\n#\n2.000000000000000000e+00 2.5e-01\n",
        " Values of x in run 7\n     x      mine\n  0.15D+01  -Infinity  \n\n  0.20D+01   0.25D+00\n",
        "\"x\" \"mine\"\n\"1\" 1.5 -Inf\n\"2\" 2 0.25\n",
        "x, mine\n1.5f0, -Inf32\n2.0f0, 2.5f-1\n",
    ] {
        assert_eq!(csv(text).as_ref(), Ok(&clean), "{text:?}");
    }
    let utf16: Vec<u8> =
        "\u{feff}x\tmine\n1.5\t-inf\n2\t0.25".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_as(Format::F32, &[("r.txt", &utf16)], &[], 1), Ok(clean));
}

#[test]
fn numbers_are_read_as_other_languages_spell_them() {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    for (texts, value) in [
        ("1.0D-01 1d-1 .1Q0 0.1f0 1.0f-1 0.1f 1e-1F 0.1L Float64(0.1) np.float64(0.1)", 0.1),
        ("-0.25-100 -2.5D-101 \u{2212}2.5e\u{2212}101", -2.5e-101),
        ("0.1+101 1.0f100", 1e100),
        ("0x1.fp+0f 0x1.f 0X1.FP0L", 1.9375),
        ("Inf32 Inf16 InfB16 +Infinity 1.#INF 1.#INF00e+000 ∞ Float16(Inf)", inf),
        ("-Inf64 -1.#INF00 -∞", -inf),
        ("NaN32 -nan(ind) nan(snan) NaN(0x7fc00000) -1.#IND00 1.#QNAN0 NaNQ sNaN", nan),
    ] {
        for text in texts.split(' ') {
            let file = format!("{text}\n");
            let read = read_as(Format::F64, &[], &[("x.csv", file.as_bytes())], 1);
            assert_eq!(read.map(|read| Value(read.arguments[0][0])), Ok(Value(value)), "{text}");
        }
    }
}

#[test]
fn the_numbers_that_pandas_gives_columns_are_never_read_as_values() {
    let read = |x: (&str, &[u8]), results: &str| {
        read_as(Format::F32, &[("k.csv", results.as_bytes())], &[x], 1)
    };
    let three = f32_npy(&[1.0, 2.0, 3.0]);
    let (x, numbered) = (("x.npy", &three[..]), ("x.csv", &b"0\n1.0\n2.0\n3.0\n"[..]));
    let clean = read(x, "4\n5\n6\n");
    for text in [
        "0\n4.0\n5.0\n6.0\n",
        "0\n4\n5\n6\n",
        ",0\n0,4.0\n7,5.0\n2,6.0\n",
        " 0\n0 4\n1 5\n2 6\n",
        "0,1,2\n4,5,6\n",
    ] {
        assert_eq!(read(x, text), clean, "{text:?}");
    }
    assert_eq!(read(numbered, ",0\n0,4\n1,5\n2,6\n"), clean);
    assert_eq!(read(x, "0\n5.0\n6.0\n").unwrap().results[0].1, [0.0, 5.0, 6.0]);
    assert_refused(read(numbered, "0\n4.0\n5.0\n6.0\n"), "header=False");
    let indexed = "0,1.5\n1,2.5\n2,3.5\n";
    assert_refused(read(("x.csv", indexed.as_bytes()), indexed), "index=False");

    let pairs = |text: &str| read_as(Format::F32, &[], &[("in.csv", text.as_bytes())], 2);
    assert_eq!(pairs(",0,1\n0,2.5,3.5\n").unwrap().arguments, [[2.5], [3.5]]);
    assert_eq!(pairs("0,1\n2,3.5\n").unwrap().arguments, [[0.0, 2.0], [1.0, 3.5]]);
    assert_refused(pairs("0,1\n2.5,3.5\n"), "first row (0,1) may be numbers, or the header");
}

#[test]
fn ambiguous_csv_names_its_cause() {
    for (text, cause) in [
        ("x,a\n1,2\n\n\n3,\n", "line 5: the cell is empty"),
        ("x,a\r\n1,2\r\n3,#NUM!\r\n", "line 3: \"#NUM!\" is not a number"),
        ("x,a\n1,5,2,5\n", "line 2 has 4 cells"),
        ("x;a\n1.000;2,5\n", "one decimal mark"),
        ("x\ta\n1,000\t2\n", "line 2 may be a decimal mark or part thousands"),
        ("x,a,a\n1,2,3\n", "two results are called \"a\""),
        ("x,,a\n1,7,3\n", "column 2 has no name"),
        ("x,y,a\n1,2,3\n", "takes 1 argument"),
        ("in,out\n1,2\n", "no column or array is named x"),
        ("x\n1\n", "add a column of results"),
        ("x|a\n1|2\n", "parted by commas, semicolons, tabs or spaces"),
        ("x a\n1 2\n3\n", "line 3: the cell is empty"),
        ("x a\n1 2\n3 ********\n", "line 3: \"********\" is not a number"),
        ("x,a\n1,1 000\n", "\"1 000\" is not a number"),
        ("x,a\n1,2024-001\n", "\"2024-001\" is not a number"),
        ("x,a\n1,1.5df\n", "\"1.5df\" is not a number"),
        ("x,a\n1,NA\n", "\"NA\" is not a number"),
        ("Run 7\n1,2\n", "line 2 has 2 cells, but the header (\"Run 7\") has 1"),
        ("x,a\n", "holds no numbers"),
        ("", "holds no numbers"),
    ] {
        assert_refused(csv(text), cause);
    }
    let from_pandas = [("in.csv", &b"x\n1\n\n\"\"\n2\n"[..])];
    assert_refused(read_as(Format::F32, &[], &from_pandas, 1), "line 4: the cell is empty");
}

#[test]
fn recorded_values_must_be_the_formats_own() {
    for text in ["0x1.000001p+0", "2.718281828459045", "16777217", "1e-60", "0x1p-150"] {
        assert_refused(csv(&format!("x,a\n1,{text}\n")), "f32 cannot hold");
        assert_refused(csv(&format!("x,a\n{text},1\n")), "f32 cannot hold");
    }
    assert_refused(csv("x,a\n1,1e39\n"), "too large");
    assert_refused(csv(&format!("x,a\n1,1.{}\n", "0".repeat(2000))), "more than 2000 characters");
    let wide = npy("<f8", false, "(1,)", &0.1f64.to_le_bytes());
    assert_refused(
        read_as(Format::F32, &[], &[("x.npy", &wide)], 1),
        "item 0: f32 cannot hold 0.1",
    );
    let typed = read_as(Format::F32, &[], &[("in.csv", b"2.718281828459045\n")], 1).unwrap();
    assert_eq!(typed.arguments, [[f64::from(std::f32::consts::E)]]);
}

#[test]
fn results_printed_with_too_few_digits_are_refused() {
    let table = |print: fn(f32) -> String| {
        let rows = (1..60).map(|n| format!("{n},{}\n", print((n as f32 / 9.0 - 3.0).exp())));
        csv(&format!("x,a\n{}", rows.collect::<String>()))
    };
    assert_refused(table(|value| format!("{value:.5e}")), "%.9g");
    assert_refused(table(|value| format!("{value:.6e}")), "too few digits");
    assert_refused(table(|value| format!("{value:.6}")), "too few digits");
    assert_refused(table(|value| format!("{value:.5e}").replace('e', "D")), "too few digits");
    assert_eq!(table(|value| format!("{value}")).unwrap(), table(|v| format!("{v:.8e}")).unwrap());
}

#[test]
fn files_join_on_their_inputs() {
    let (julia, sycl) =
        (("julia.csv", &b"x,r\n0.1,2\n"[..]), ("sycl.csv", &b"x,r\n0x1.99999ap-4,3\n"[..]));
    let both = read_as(Format::F32, &[julia, sycl, ("amd.npy", &f32_npy(&[4.0]))], &[], 1).unwrap();
    let names: Vec<_> = both.results.iter().map(|(name, values)| (&name[..], values[0])).collect();
    assert_eq!(names, [("julia/r", 2.0), ("sycl/r", 3.0), ("amd", 4.0)]);
    assert_refused(read_as(Format::F32, &[julia, ("b.csv", b"x,s\n0.2,3\n")], &[], 1), "differ");
    assert_refused(
        read_as(Format::F32, &[julia, ("b.npy", &f32_npy(&[1.0, 2.0]))], &[], 1),
        "shape",
    );
}

#[test]
fn inputs_go_by_name_or_else_by_order() {
    let (one, two) = (f32_npy(&[1.0]), f32_npy(&[2.0]));
    for input in [
        &[("y.npy", &two[..]), ("x.npy", &one[..])][..],
        &[("base.npy", &one), ("power.npy", &two)],
        &[("pairs.csv", b"1,2\n")],
        &[("pairs.txt", b"# seed 7 of 9\n 1.0   2.0\n")],
        &[("pairs.csv", b"1,2,\n")],
        &[("pairs.csv", b",0,1,\n0,1,2,\n")],
        &[("pairs.csv", b"sep=;\n1;2\n")],
        &[("pairs.csv", b"# from savetxt\n1,2\n")],
        &[("pairs.csv", b"y,old,x\n2,9,1\n")],
        &[("pairs.npy", &npy("<i2", false, "(1, 2)", &[1, 0, 2, 0]))],
    ] {
        assert_eq!(read_as(Format::F32, &[], input, 2).unwrap().arguments, [[1.0], [2.0]]);
    }
    assert_refused(
        read_as(Format::F32, &[], &[("x.npy", &one), ("w.npy", &two)], 1),
        "w.npy is none",
    );
}

#[test]
fn npy_is_read_in_any_order_of_axes_and_bytes() {
    let body: Vec<u8> = [1f32, 4., 2., 5., 3., 6.].iter().flat_map(|v| v.to_be_bytes()).collect();
    let read = read_as(Format::F32, &[], &[("x.npy", &npy(">f4", true, "(2, 3)", &body))], 1);
    assert_eq!(read.unwrap().arguments, [[1., 2., 3., 4., 5., 6.]]);
    let read =
        read_as(Format::Bf16, &[], &[("x.npy", &npy("<V2", false, "(1,)", &[0xc0, 0xbf]))], 1);
    assert_eq!(read.unwrap().arguments, [[-1.5]]);
}

#[test]
fn every_nan_is_read_as_the_same_one() {
    let body: Vec<_> =
        [0x3f80_0000u32, 0xffa0_0001].into_iter().flat_map(u32::to_le_bytes).collect();
    assert_eq!(Column::of_bytes(Format::F32, body), Column::new(Format::F32, [1.0, f64::NAN]));
}

#[test]
fn lying_and_foreign_npy_is_refused() {
    for (file, cause) in [
        (npy("<f4", false, "(1000000000000,)", &[0; 4]), "needs 4000000000000 bytes, not 4"),
        (npy("<f4", false, "(1,)", &[0; 8]), "needs 4 bytes, but more follow"),
        (npy("<f4", true, &format!("({})", "1,".repeat(65)), &[0; 4]), "over 64 axes"),
        (npy("<f4", false, "(1,)", &[])[..20].to_vec(), "ends within its header"),
        (npy("<f4", false, "(4294967296, 4294967296)", &[]), "impossibly large"),
        (npy("<f4", false, &"(".repeat(5000), &[]), "records"),
        (npy("<c8", false, "(1,)", &[0; 8]), "its type is '<c8'"),
        (npy("<u4", false, "(1,)", &[0; 4]), "numbers or the bits"),
        (npy("<f4", false, "(0,)", &[]), "holds no numbers"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "claims 4294967295 bytes"),
    ] {
        assert_refused(read_as(Format::F32, &[], &[("x.npy", &file)], 1), cause);
    }
}

#[test]
fn archives_hold_named_arrays() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, value) in [("mine.npy", 3.0), ("x.npy", 2.0)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&f32_npy(&[value; 9000])).unwrap();
    }
    let npz = zip.finish().unwrap().into_inner();
    let bytes = [3.0, 2.0].map(|value| Format::Bf16.pack([value; 9000]));
    let view = |at: usize| {
        safetensors::tensor::TensorView::new(safetensors::Dtype::BF16, vec![9000], &bytes[at])
            .unwrap()
    };
    let tensors = safetensors::serialize([("mine", view(0)), ("x", view(1))], None).unwrap();
    for file in [("r.npz", &npz[..]), ("r.safetensors", &tensors)] {
        let read = read_as(Format::F32, &[file], &[], 1).unwrap();
        assert_eq!(read.arguments, [[2.0; 9000]]);
        assert_eq!(read.results, [("mine".to_owned(), vec![3.0; 9000])]);
        assert_refused(read_as(Format::F32, &[(file.0, &file.1[..90])], &[], 1), "damaged");
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_fair_printing_reads_back(bits: u64, which in 0..Format::ALL.len()) {
        let format = Format::ALL[which];
        let value = format.decode(bits);
        let enough = (f64::from(format.precision()) * 2f64.log10()).ceil() as usize;
        let texts = [Value(value).to_string(), format.decimal(value), format!("{value}"),
            format!("{value:.enough$e}"), format!("{value:.30e}")];
        for text in texts {
            let read = number::parse_printed(format, &text);
            prop_assert!(read.as_ref().is_ok_and(|&read| same_value(read, value)), "{text} {read:?}");
        }
    }

    #[test]
    fn the_quick_parser_agrees_with_mpfr(bits: u64, which in 0..Format::ALL.len(), digits in 0..40usize) {
        let format = Format::ALL[which];
        let tie = format.decode(bits) / 2.0 + format.decode(bits.wrapping_add(1)) / 2.0;
        let above_tie = format!("{tie:.200e}").replace('e', "1e");
        let texts = [format!("{tie:.digits$e}"), above_tie, Value(tie).to_string(),
            Value(f64::from_bits(bits)).to_string(), "-0".into(), "1e999".into()];
        for text in texts {
            prop_assert_eq!(number::parse(format, &text).map(Value), format.parse(&text).map(Value), "{}", text);
        }
    }
}

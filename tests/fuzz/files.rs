use std::io::{Cursor, Write};

use mathcheck::files::{Recording, read_recording};
use mathcheck::format::Format;
use proptest::prelude::*;
use proptest::sample::select;
use safetensors::tensor::TensorView;
use zip::CompressionMethod;

use crate::accepted;
use crate::damage::{Edit, damaged, edits};
use crate::testing::seeded;

const X: [f64; 6] = [1.0, 2.5, -3.0, 4.0, 0.125, 6.0];
const TABLES: &[&str] = &[
    "x,k\n1,2\n2.5,0x1.8p+1\n-3,nan\n",
    "Run 7\r\n\r\n;X;k\r\n0;1,5;2\r\n1;\"2,5\";1e-3\r\n",
    "# x\tk\n1\t2\n# more\n3\t-inf\n",
    "1,2\n3,4\n5,6\n",
    "# x k\n 1.0D+00  0.2+001\n 2.5f0 -nan(ind)\n",
    "\"x\" \"k\"\n\"1\" 1.#INF Float32(2)\n",
    ",0,1\n0,1,2\n1,3,4\n",
    "0,1\n3,4\n",
];
const TABLE_WORDS: &[&str] =
    &[",", ";", "\t", "\n", "\r", "\"", "# ", "x", "y", ".", "e", "\u{feff}", " ", "0", "\u{2212}"];
const HEADER_WORDS: &[&str] = &[
    "(", ")", "[", "]", "{", ",", "1,", "'", "\"", "\\", ">", "V", "U", "S", "M8", "-", "0x", "e",
];
const NPY_TYPES: &[&str] = &["<f4", ">f4", "<i4", "<u4"];

/// A header that is edited before its length is taken, so that the edits reach its parser.
fn npy(kind: &str, order: &str, header_edits: &[Edit]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': (3, 2), }}\n");
    let header = damaged(header, header_edits);
    let length = (header.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], &header, &Format::F32.pack(X)].concat()
}

fn npz(method: CompressionMethod, entry: &[u8]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["x.npy", "k.npy"] {
        let options = zip::write::SimpleFileOptions::default().compression_method(method);
        zip.start_file(name, options).unwrap();
        zip.write_all(entry).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn safetensors(header_edits: &[Edit]) -> Vec<u8> {
    let values = Format::F32.pack(X);
    let view = || TensorView::new(safetensors::Dtype::F32, vec![3, 2], &values).unwrap();
    let file = safetensors::serialize([("x", view()), ("k", view())], None).unwrap();
    let (header, body) = file[8..].split_at(file.len() - 8 - 2 * values.len());
    let header = damaged(header, header_edits);
    [&(header.len() as u64).to_le_bytes(), &header[..], body].concat()
}

/// Reads a file as results and as inputs, and gives each reading that was not refused.
fn readings(name: &str, bytes: &[u8]) -> Vec<Recording> {
    let folder = tempfile::tempdir().unwrap();
    let file = [folder.path().join(name)];
    std::fs::write(&file[0], bytes).unwrap();
    let (file, none, format) = (&file[..], &file[..0], Format::F32);
    let read = |(recorded, input, arity)| read_recording(recorded, input, arity, (format, format));
    let readings = [(file, none, 1), (none, file, 1), (none, file, 2)].map(read);
    let readings: Vec<_> = readings.into_iter().filter_map(accepted).collect();
    for Recording { arguments, results } in &readings {
        for column in arguments.iter().chain(results.iter().map(|(_, column)| column)) {
            assert!(column.count() > 0 && column.count() == arguments[0].count());
        }
    }
    readings
}

#[test]
fn the_samples_are_sound() {
    let array = npy("<f4", "False", &[]);
    let archive = npz(CompressionMethod::Deflated, &array);
    for (name, file) in [("a.npy", array), ("a.npz", archive), ("a.safetensors", safetensors(&[]))]
    {
        assert_eq!(readings(name, &file)[0].arguments[0].values(), X, "{name}");
    }
    assert!(TABLES.iter().all(|table| !readings("a.csv", table.as_bytes()).is_empty()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn damaged_csv_is_refused_or_read_whole(table in select(TABLES), edits in edits(TABLE_WORDS)) {
        readings("a.csv", &damaged(table, &edits));
    }

    #[test]
    fn damaged_npy_is_refused_or_read_whole(
        kind in select(NPY_TYPES),
        order in select(&["True", "False"][..]),
        edits in edits(HEADER_WORDS),
    ) {
        readings("a.npy", &npy(kind, order, &edits));
        readings("a.npy", &damaged(npy(kind, order, &[]), &edits));
    }

    /// An archive has checksums, so no damage may change a value.
    #[test]
    fn damaged_npz_is_refused_or_unchanged(
        method in select(&[CompressionMethod::Stored, CompressionMethod::Deflated][..]),
        edits in edits(HEADER_WORDS),
    ) {
        readings("a.npz", &npz(method, &npy("<f4", "True", &edits)));
        for read in readings("a.npz", &damaged(npz(method, &npy("<f4", "False", &[])), &edits)) {
            let results = read.results.iter().map(|(_, column)| column);
            let columns: Vec<_> = read.arguments.iter().chain(results).map(|it| it.values()).collect();
            // If damage hides one array, the other's two columns may be read as the pair.
            let pair = [[X[0], X[2], X[4]], [X[1], X[3], X[5]]];
            prop_assert!(columns.iter().all(|column| *column == X) || columns == pair, "{columns:?}");
        }
    }

    #[test]
    fn damaged_safetensors_are_refused_or_read_whole(edits in edits(HEADER_WORDS)) {
        readings("a.safetensors", &safetensors(&edits));
        readings("a.safetensors", &damaged(safetensors(&[]), &edits));
    }
}

//! The HTML page in a real browser, and users' text in every format.

use crate::support::Sandbox;

const HOSTILE: &str =
    "=1</svg><script>document.title='run'</script>&]]>|`$(touch owned)`'\u{1b}[2J";

/// The value of a JavaScript expression in a run's page, once it has loaded.
fn in_browser(sandbox: &Sandbox, expression: &str) -> String {
    let probe =
        format!("<script>document.body.textContent = 'ANSWER:' + ({expression}) + ':END'</script>");
    sandbox.write(
        "probe.html",
        sandbox.read("run/index.html").replace("</body>", &(probe + "</body>")),
    );
    let browse = "$(command -v chromium || command -v google-chrome) --headless --no-sandbox --disable-gpu \
                  --disable-background-networking --user-data-dir=profile --dump-dom \"file://$PWD/probe.html\"";
    let page = sandbox.shell(browse).exits(0).out;
    assert!(!page.contains("<script>document.body"), "the probe did not run");
    page.split_once("ANSWER:").unwrap().1.split_once(":END").unwrap().0.to_owned()
}

#[test]
fn a_page_of_one_row_is_self_contained_and_in_order() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "exp --samples 1e3 --out run");
    let headings = "[...document.querySelectorAll('h2')].map(h => h.textContent)";
    let plots = "[...document.querySelectorAll('svg')].filter(s => s.getBBox().width > 500).length";
    let links = "document.querySelectorAll('[src], [href]').length";
    let answer = in_browser(&sandbox, &format!("[{headings}, {plots}, {links}]"));
    assert_eq!(answer, "Findings,Results,Plots,Worst cases,Builds,Environment,3,0");
}

#[test]
fn a_table_of_300_rows_sorts_by_number() {
    let sandbox = Sandbox::new();
    let mut gate = "[defaults]\nfunction = 'sqrt'\nmax-ulp = 100\n".to_owned();
    for row in 0..300 {
        let result = 2.0 + (row * 7 % 300) as f32 * 2f32.powi(-22);
        sandbox.write(&format!("{row}.csv"), format!("x,k\n4,{result}\n"));
        gate += &format!("[[check]]\nname = 'k{row}'\nrecorded = '{row}.csv'\n");
    }
    sandbox.gate(1, &gate, "--out run --markdown s.md").says("101 passed and 199 failed");
    assert!(sandbox.read("s.md").len() < 65_536);
    let sorted = "[0, 1].map(() => {
        const table = document.querySelector('table');
        table.querySelector('th.n button').click();
        const rows = [...table.tBodies[0].rows].map(row => row.cells[0].textContent);
        return [rows.length, rows[0], rows[1]];
    })";
    // Modulo 300, 7 × 43 is 1, 7 × 257 is 299 and 7 × 214 is 298.
    assert_eq!(in_browser(&sandbox, sorted), "300,k0,k43,300,k257,k214");
}

#[test]
fn a_users_text_stays_text_everywhere() {
    let sandbox = Sandbox::new();
    sandbox.write("evil.csv", format!("x,\"{HOSTILE}\"\n4,2.5\n"));
    let done = sandbox
        .run(1, "sqrt --recorded evil.csv --max-ulp 1 --out run --junit j.xml --markdown s.md");
    assert!(!done.out.contains('\u{1b}'));
    let shown = HOSTILE.replace('\u{1b}', "\\u{1b}");

    let same = format!(
        "document.querySelector('td').textContent == {}",
        serde_json::json!(shown).to_string().replace('<', "\\x3c")
    );
    assert_eq!(
        in_browser(
            &sandbox,
            &format!("[{same}, document.scripts.length, document.title == 'run']")
        ),
        "true,2,false"
    );

    let xml = "import xml.etree.ElementTree as x; print(x.parse('j.xml').find('.//failure').get('message'))";
    assert!(sandbox.shell(&format!("python3 -c \"{xml}\"")).exits(0).out.starts_with(&shown));

    let summary = sandbox.read("s.md");
    let prose = summary.split("```").step_by(2).collect::<String>();
    assert!(!prose.contains("<script") && prose.contains(r"\|\`\$(touch owned)\`"), "{summary}");

    assert!(sandbox.read("run/results.csv").contains(",'=1</svg>"));

    sandbox.write("evil.csv", format!("x,\"{}\",other\n4,2.5,3\n", HOSTILE.replace('\u{1b}', "")));
    let done = sandbox.run(1, "sqrt --recorded evil.csv --max-ulp 1 --format csv");
    let alone = sandbox.shell(&format!("{} --format csv", done.commands()[0])).exits(1);
    assert_eq!(alone.rows(), done.rows()[..1]);
    assert!(!sandbox.path("owned").exists());
}

#[test]
fn junit_has_a_case_for_each_check_and_a_replay_for_each_failure() {
    let sandbox = Sandbox::new();
    let text = "[defaults]\nfunction = 'sqrt'\nrecorded = 'r.csv'\nmax-steps = 0\n\
        [[check]]\nname = 'a'\nvariant = 'good'\n[[check]]\nname = 'b'\nvariant = 'off'\n\
        [[check]]\nname = 'c'\nvariant = 'nan'\nexpect-failure = 'known'\n";
    sandbox.gate(1, text, "--junit deep/j.xml --markdown s.md");
    let xml = "import xml.etree.ElementTree as x\nfor c in x.parse('deep/j.xml').iter('testcase'): print(c.get('name'), c[0].tag)";
    assert_eq!(
        sandbox.shell(&format!("python3 -c \"{xml}\"")).out,
        "a system-out\nb failure\nc skipped\n"
    );
    assert!(sandbox.read("deep/j.xml").contains("errors=\"0\">\n<testsuite "));
    assert!(sandbox.read("deep/j.xml").contains("skipped=\"1\""));
    for file in ["deep/j.xml", "s.md"] {
        assert!(
            sandbox
                .read(file)
                .contains("mathcheck sqrt --variant off --recorded r.csv --max-steps 0")
        );
    }
}

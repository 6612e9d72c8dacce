//! The commands of a conjoint study, and the files that they read and write.

use std::fs;

use crate::desk::Desk;
use crate::folders::copy_folder;
use crate::program::repository;

fn study() -> Desk {
    let desk = Desk::new();
    copy_folder(&repository("examples"), &desk.path("examples"));
    desk.write("survey.csv", &desk.text("simulate examples/migraine-truth.toml"));
    desk.text("estimate examples/migraine.toml --data survey.csv --out fit");
    desk
}

#[test]
fn partworths_come_in_every_format_and_need_no_data() {
    let desk = study();
    let text = desk.text("partworths fit --out fit");
    for (format, extension) in [("latex", "tex"), ("markdown", "md"), ("csv", "csv")] {
        let saved = desk.read(&format!("fit/partworths.{extension}"));
        assert_eq!(Some(desk.text(&format!("partworths fit --table {format}"))), saved);
    }
    assert_eq!(desk.read("fit/importance.svg"), desk.read("fit/figures/importance.svg"));
    assert_eq!(desk.text("partworths fit --data survey.csv"), text);

    let report = desk.read("fit/report.html").unwrap();
    fs::remove_file(desk.path("survey.csv")).unwrap();
    desk.text("report fit");
    assert!(report.contains("Pain relief") && desk.read("fit/report.html") == Some(report));
    assert_eq!(desk.text("partworths fit"), text);
}

#[test]
fn products_are_read_as_a_spreadsheet_saves_them() {
    let desk = study();
    desk.write("plain.csv", "name,relief,form,risk,cost\nNew,full,spray,2.5,45\nOld,mild,tablet,5,10\n");
    desk.write("saved.csv", "\u{feff}Our products\r\n\r\nName;Pain relief;Form;Risk;Cost\r\nNew;Full;Spray ;2,5;45\r\n;;;;\r\nOld;1;tablet;5;10\r\n");
    assert_eq!(desk.text("predict fit --products saved.csv"), desk.text("predict fit --products plain.csv"));
    desk.refuses("predict fit --first-choice", "without `products`");
    desk.refuses("predict fit --products plain.csv --surplus cost", "with `products`");

    desk.write("out/prediction.csv", &desk.read("plain.csv").unwrap());
    desk.refuses("predict fit --products out/prediction.csv --out out", "prediction.csv");
}

#[test]
fn fits_of_groups_stand_side_by_side_and_can_be_used() {
    let desk = study();
    assert!(
        desk.text("compare examples/migraine.toml --data survey.csv --by chronic --out groups")
            .contains("differ in their preferences")
    );
    assert!(desk.read("groups/tables/willingness.md").unwrap().contains("chronic = 1"));
    desk.refuses("partworths groups", "name one with --model");
    desk.text("predict groups --model pooled --products examples/migraine-products.csv");
    assert!(desk.text("report groups fit --table markdown").contains("| people | 388 | 212 |"));
    desk.refuses("compare examples/migraine.toml --data survey.csv --classes 2..1", "write 1..6");
    desk.refuses(
        "compare examples/migraine.toml --data survey.csv --classes 2 --by sex",
        "one comparison for each",
    );
}

//! Draws a plot as SVG or PNG, in a font that the binary carries.

use std::path::Path;
use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::scale::Scale;
use super::{Axis, Mark, Plot, Series};
use crate::error::{Result, cannot_run};
use crate::words::printable;

const SIZE: (u32, u32) = (1100, 480);
const LEGEND_WIDTH: u32 = 250;
const LEGEND_ENTRIES: usize = 18;
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
const COLOURS: [u32; 9] =
    [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x222222, 0x882255, 0x999933];

type Drawn<B> = std::result::Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

impl Plot {
    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        let drawn =
            self.draw(&SVGBackend::with_string(&mut svg, SIZE).into_drawing_area(), usize::MAX);
        drawn.map_err(|cause| cannot_run!("cannot draw {}: {cause}", self.name))?;
        Ok(svg)
    }

    /// `path` must end in `.png`.
    pub fn write_png(&self, path: &Path) -> Result<()> {
        // The bitmap backend's joins overshoot at sharp corners, which would read as larger errors.
        let drawn = self.draw(&BitMapBackend::new(path, SIZE).into_drawing_area(), 1);
        drawn.map_err(|cause| cannot_run!("cannot draw {}: {cause}", self.name))
    }

    /// A series with no points is left out, but keeps its colour from the others.
    fn shown(&self) -> impl DoubleEndedIterator<Item = (usize, &Series)> {
        self.series.iter().enumerate().filter(|(_, series)| !series.points.is_empty())
    }

    fn scales(&self) -> (Scale, Scale) {
        let points = self.series.iter().flat_map(|series| series.points.iter().copied());
        let (xs, mut ys): (Vec<_>, Vec<_>) = points.unzip();
        if self.mark == Mark::Bar && matches!(self.y, Axis::Log(_)) {
            // Room under the shortest bar, so that it shows.
            ys.extend(ys.iter().filter(|&&y| y > 0.0).map(|y| y / 2.0).reduce(f64::min));
        }
        (Scale::new(&self.x, &xs), Scale::new(&self.y, &ys))
    }

    /// Lines are drawn in strokes of up to `joined` segments.
    fn draw<B: DrawingBackend>(&self, page: &DrawingArea<B, Shift>, joined: usize) -> Drawn<B> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            let _ =
                plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular());
        });
        page.fill(&WHITE)?;
        page.draw_text(&clipped(&self.title, 95), &(FONT, 21).into(), (20, 14))?;
        let (area, legend) = page.margin(48, 8, 8, 0).split_horizontally(SIZE.0 - LEGEND_WIDTH);
        let (x, y) = self.scales();
        let mut chart = ChartBuilder::on(&area)
            .x_label_area_size(52)
            .y_label_area_size(80)
            .build_cartesian_2d(x.clone(), y.clone())?;
        let mut mesh = chart.configure_mesh();
        if matches!(self.x, Axis::Named(..)) {
            mesh.disable_x_mesh();
        }
        mesh.x_desc(printable(x.title()))
            .y_desc(printable(y.title()))
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 17))
            .bold_line_style(RGBColor(228, 228, 228))
            .draw()?;
        // The first series matters most, so it goes on top.
        for (index, series) in self.shown().rev() {
            let placed: Vec<_> =
                series.points.iter().map(|p| (x.place(p.0), y.place(p.1))).collect();
            for run in placed.split(|point| !(point.0.is_finite() && point.1.is_finite())) {
                self.draw_run(chart.plotting_area(), index, run, joined)?;
            }
        }
        self.draw_legend(&legend)?;
        page.present()
    }

    /// Draws consecutive points of one series.
    fn draw_run<B: DrawingBackend>(
        &self,
        area: &DrawingArea<B, Cartesian2d<Scale, Scale>>,
        index: usize,
        points: &[(f64, f64)],
        joined: usize,
    ) -> Drawn<B> {
        let (floor, width) = (area.get_y_range().start, 0.84 / self.shown().count() as f64);
        let slot = self.shown().take_while(|(other, _)| *other < index).count();
        let bar = |&(x, y): &(f64, f64)| {
            let left = x - 0.42 + width * slot as f64;
            area.draw(&Rectangle::new([(left, floor), (left + width, y)], colour(index).filled()))
        };
        match self.mark {
            Mark::Bar => points.iter().try_for_each(bar),
            Mark::Line if points.len() > 1 => {
                (0..points.len() - 1).step_by(joined).try_for_each(|first| {
                    let stroke =
                        &points[first..=first.saturating_add(joined).min(points.len() - 1)];
                    area.draw(&PathElement::new(stroke, colour(index).stroke_width(2)))
                })
            }
            Mark::Line => points.iter().try_for_each(|&point| dot(area, point, index, 2)),
            Mark::Dot => points.iter().try_for_each(|&point| dot(area, point, index, 6)),
        }
    }

    fn draw_legend<B: DrawingBackend>(&self, legend: &DrawingArea<B, Shift>) -> Drawn<B> {
        let top = |index: usize| 4 + 21 * index as i32;
        for (line, (index, series)) in self.shown().enumerate().take(LEGEND_ENTRIES) {
            dot(legend, (22, top(line) + 7), index, 6)?;
            legend.draw_text(&clipped(&series.name, 28), &(FONT, 15).into(), (36, top(line)))?;
        }
        if let Some(more @ 1..) = self.shown().count().checked_sub(LEGEND_ENTRIES) {
            let corner = (36, top(LEGEND_ENTRIES));
            legend.draw_text(&format!("and {more} more"), &(FONT, 15).into(), corner)?;
        }
        Ok(())
    }
}

/// Shapes alternate, so that a dot on top of its neighbour leaves both in sight.
fn dot<B: DrawingBackend, C: CoordTranslate>(
    area: &DrawingArea<B, C>,
    at: C::From,
    index: usize,
    size: i32,
) -> Drawn<B> {
    match index % 2 {
        0 => area.draw(&Circle::new(at, size, colour(index).filled())),
        _ => area.draw(&TriangleMarker::new(at, size + 1, colour(index).filled())),
    }
}

fn colour(index: usize) -> RGBColor {
    let [_, red, green, blue] = COLOURS[index % COLOURS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

fn clipped(text: &str, most: usize) -> String {
    let text = printable(text);
    if text.chars().count() > most {
        text.chars().take(most - 1).chain(['…']).collect()
    } else {
        text
    }
}

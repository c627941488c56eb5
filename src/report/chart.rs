//! A chart in SVG: lines where the values along the bottom are numbers, and else groups of bars.

use indexmap::{IndexMap, IndexSet};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub const MOST_SERIES: usize = 32;
/// Okabe and Ito's, which stay apart with any kind of colour vision.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x77, 0x77, 0x77),
];
const FONT: (&str, u32) = ("sans-serif", 16);
const CHARACTER_WIDTH: u32 = 7;
const LABEL_CHARACTERS: usize = 40;
const LINE_HEIGHT: u32 = 20;
const PLOT_SIZE: (u32, u32) = (680, 400);
/// An axis of more numbers than this gets round ones, and not its own.
const MOST_TICKS: usize = 12;

type Canvas<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Area<'a> = DrawingArea<SVGBackend<'a>, plotters::coord::Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub struct Chart {
    title: String,
    x_name: String,
    y_name: String,
    legend: String,
    columns: IndexSet<String>,
    /// By name, each with its columns and its values there.
    series: IndexMap<String, Vec<(usize, Option<f64>)>>,
}

/// The ends of a name say more than its middle.
fn shortened(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= LABEL_CHARACTERS {
        return text.into();
    }
    let (start, end) = (
        &characters[..LABEL_CHARACTERS / 2],
        &characters[characters.len() - LABEL_CHARACTERS / 2..],
    );
    start.iter().chain(&['…']).chain(end).collect()
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>) -> u32 {
    CHARACTER_WIDTH * texts.map(|text| shortened(text).chars().count()).max().unwrap_or(0) as u32
}

fn tick(value: &f64) -> String {
    match value.abs() {
        1e9.. => format!("{}G", (value / 1e9) as f32),
        1e6.. => format!("{}M", (value / 1e6) as f32),
        _ => (*value as f32).to_string(),
    }
}

impl Chart {
    pub fn new(title: String, x_name: String, y_name: String, legend: String) -> Self {
        let (columns, series) = Default::default();
        Self { title, x_name, y_name, legend, columns, series }
    }

    pub fn add(&mut self, column: &str, series: &str, value: Option<f64>) {
        let (column, _) = self.columns.insert_full(column.into());
        self.series.entry(series.into()).or_default().push((column, value));
    }

    pub fn series(&self) -> usize {
        self.series.len()
    }

    pub fn svg(&self) -> String {
        let mut svg = String::new();
        self.draw(&mut svg).expect("a string takes any text");
        svg
    }

    fn colour(&self, series: usize) -> RGBColor {
        match self.series() <= COLOURS.len() {
            true => COLOURS[series],
            false => ViridisRGB::get_color(0.9 * series as f64 / (self.series() - 1) as f64),
        }
    }

    /// Where each column lies, if they are numbers. Sizes that double are spread evenly.
    fn positions(&self) -> Option<Vec<f64>> {
        let number = |text: &String| text.parse().ok().filter(|number: &f64| number.is_finite());
        let numbers: Vec<f64> = self.columns.iter().map(number).collect::<Option<_>>()?;
        let doubles = numbers.windows(2).all(|pair| pair[0] > 0.0 && pair[1] >= 1.25 * pair[0]);
        let is_logarithmic = doubles && numbers.last()? >= &(8.0 * numbers[0]);
        Some(numbers.into_iter().map(|x| if is_logarithmic { x.log2() } else { x }).collect())
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let numbers = self.positions();
        let places = numbers
            .clone()
            .unwrap_or_else(|| (0..self.columns.len()).map(|at| at as f64).collect());
        let (first, last) = (
            places.iter().copied().reduce(f64::min).unwrap_or(0.0),
            places.iter().copied().reduce(f64::max).unwrap_or(0.0),
        );
        let margin = if numbers.is_some() && last > first { (last - first) / 30.0 } else { 0.5 };
        let values = self.series.values().flatten().filter_map(|&(_, value)| value);
        let highest = values.reduce(f64::max).filter(|&highest| highest > 0.0).unwrap_or(1.0);

        // Each group of bars needs room for its name.
        let group_width = (widest(self.columns.iter()) + 12).max(6 * self.series() as u32);
        let bars_width =
            if numbers.is_some() { 0 } else { 90 + group_width * self.columns.len() as u32 };
        let width = PLOT_SIZE.0.max(bars_width);
        let legend_width = if self.legend.is_empty() {
            0
        } else {
            40 + widest(self.series.keys().chain([&self.legend]))
        };
        let height = PLOT_SIZE.1.max((4 + self.series() as u32) * LINE_HEIGHT);
        let page = SVGBackend::with_string(svg, (width + legend_width, height)).into_drawing_area();
        page.fill(&WHITE)?;
        let (plot, legend) = page.split_horizontally(width);
        let mut canvas = ChartBuilder::on(&plot)
            .caption(&self.title, ("sans-serif", 19))
            .margin(12)
            .x_label_area_size(46)
            .y_label_area_size(66)
            .build_cartesian_2d(first - margin..last + margin, 0.0..1.06 * highest)?;
        let names_each = numbers.is_none()
            || self.columns.len() <= MOST_TICKS
            || numbers.as_ref().is_some_and(|it| self.columns[0].parse() != Ok(it[0]));
        let mut mesh = canvas.configure_mesh();
        mesh.disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(RGBColor(0xe4, 0xe4, 0xe4))
            .label_style(FONT);
        mesh.x_desc(&self.x_name)
            .y_desc(&self.y_name)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick);
        mesh.y_labels(8).x_labels(if names_each { 0 } else { 10 }).draw()?;
        if names_each {
            self.name_columns(&canvas, &plot, &places)?;
        }
        for (number, points) in self.series.values().enumerate() {
            let mut points: Vec<_> =
                points.iter().map(|&(column, y)| (places[column], y)).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            match numbers {
                Some(_) => draw_line(&mut canvas, &points, self.colour(number))?,
                None => self.draw_bars(&mut canvas, &points, number)?,
            }
        }
        self.draw_legend(&legend)?;
        page.present()
    }

    /// Leaves out a name that would touch the one before.
    fn name_columns(&self, canvas: &Canvas<'_, '_>, plot: &Area<'_>, places: &[f64]) -> Drawn {
        let style = TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Top));
        let mut names: Vec<_> =
            places.iter().map(|&x| canvas.backend_coord(&(x, 0.0))).zip(&self.columns).collect();
        names.sort();
        let mut taken = i32::MIN;
        for ((x, y), name) in names {
            let half = widest([name].into_iter()) as i32 / 2 + 2;
            if x - half >= taken {
                plot.draw_text(&shortened(name), &style, (x, y + 8))?;
                taken = x + half;
            }
        }
        Ok(())
    }

    fn draw_bars(
        &self,
        canvas: &mut Canvas<'_, '_>,
        points: &[(f64, Option<f64>)],
        series: usize,
    ) -> Drawn {
        let width = 0.8 / self.series() as f64;
        let bars = points.iter().filter_map(|&(middle, y)| {
            let left = middle - 0.4 + width * series as f64;
            Some(Rectangle::new(
                [(left, 0.0), (left + 0.92 * width, y?)],
                self.colour(series).filled(),
            ))
        });
        canvas.draw_series(bars).map(drop)
    }

    fn draw_legend(&self, area: &Area<'_>) -> Drawn {
        if self.legend.is_empty() {
            return Ok(());
        }
        let top = |line: usize| (40 + line as u32 * LINE_HEIGHT) as i32;
        area.draw_text(&shortened(&self.legend), &FONT.into(), (4, top(0)))?;
        for (number, name) in self.series.keys().enumerate() {
            let y = top(number + 1);
            area.draw(&Rectangle::new([(4, y - 1), (16, y + 11)], self.colour(number).filled()))?;
            area.draw_text(&shortened(name), &FONT.into(), (22, y))?;
        }
        Ok(())
    }
}

/// It breaks off at a point with no value.
fn draw_line(
    canvas: &mut Canvas<'_, '_>,
    points: &[(f64, Option<f64>)],
    colour: RGBColor,
) -> Drawn {
    for stretch in points.split(|(_, y)| y.is_none()) {
        let known = || stretch.iter().filter_map(|&(x, y)| Some((x, y?)));
        canvas.draw_series(LineSeries::new(known(), colour.stroke_width(2)))?;
        canvas.draw_series(known().map(|point| Circle::new(point, 3, colour.filled())))?;
    }
    Ok(())
}

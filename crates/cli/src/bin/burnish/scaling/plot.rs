//! Speed-up and throughput against threads, as SVG.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::report::{Point, Report};

/// Okabe and Ito's, which colour-blind readers can tell apart.
const COLORS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
const GREY: RGBColor = RGBColor(130, 130, 130);
const GRID: RGBColor = RGBColor(230, 230, 230);
const FONT: &str = "sans-serif";

pub fn svg(reports: &[&Report]) -> Result<String> {
    let mut text = String::new();
    {
        let page = SVGBackend::with_string(&mut text, (1040, 460)).into_drawing_area();
        page.fill(&WHITE)?;
        let (left, right) = page.split_horizontally(520);
        panel(
            &left,
            reports,
            if reports[0].weak { "Scaled speed-up" } else { "Speed-up" },
            |point| point.speedup,
            true,
        )?;
        panel(&right, reports, "Million samples a second", |point| point.rate / 1e6, false)?;
        page.present()?;
    }
    Ok(text)
}

/// Both axes count doublings, so perfect scaling is a straight line.
fn panel(
    area: &DrawingArea<SVGBackend, Shift>,
    reports: &[&Report],
    title: &str,
    value: fn(Point) -> f64,
    with_ideal: bool,
) -> Result<()> {
    let points = || reports.iter().flat_map(|report| report.points());
    let span =
        |values: Vec<f64>| values.iter().fold([f64::MAX, 0.0], |[low, high], &value| [low.min(value), high.max(value)]);
    let threads = span(points().map(|point| point.threads as f64).collect());
    let values = span(points().map(value).chain(threads.into_iter().filter(|_| with_ideal)).collect());
    let axis = |[low, high]: [f64; 2]| {
        let powers = libm::log2(low).floor() as i32..=libm::log2(high).ceil() as i32;
        let ticks: Vec<f64> = powers.map(|power| libm::scalbn(1.0, power)).collect();
        (ticks[0] / 1.1..ticks[ticks.len() - 1] * 1.1).log_scale().with_key_points(ticks)
    };
    let mut chart = ChartBuilder::on(area)
        .caption(title, (FONT, 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(52)
        .build_cartesian_2d(axis(threads), axis(values))?;
    let label = |value: &f64| value.to_string();
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("Threads").label_style((FONT, 15)).bold_line_style(GRID).axis_style(GREY);
    mesh.x_label_formatter(&label).y_label_formatter(&label).draw()?;

    let key = |color: RGBColor| move |(x, y)| PathElement::new([(x, y), (x + 18, y)], color.stroke_width(2));
    if with_ideal {
        let ideal = threads.map(|count| (count, count));
        chart.draw_series(DashedLineSeries::new(ideal, 6, 4, GREY.stroke_width(1)))?.label("ideal").legend(key(GREY));
    }
    for (report, &color) in reports.iter().zip(COLORS.iter().cycle()) {
        let at = |point: Point| (point.threads as f64, value(point));
        chart
            .draw_series(LineSeries::new(report.points().map(at), color.stroke_width(2)))?
            .label(report.name())
            .legend(key(color));
        // A count beyond the cores is hollow.
        let marks = |point: Point| {
            [color.filled(), if point.beyond_cores { WHITE } else { color }.filled()]
                .into_iter()
                .zip([5, 3])
                .map(move |(style, size)| Circle::new(at(point), size, style))
        };
        chart.draw_series(report.points().flat_map(marks))?;
    }
    if with_ideal {
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperLeft)
            .label_font((FONT, 15))
            .background_style(WHITE.mix(0.8))
            .draw()?;
    }
    Ok(())
}

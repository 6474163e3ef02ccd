//! Streams a render to the tev viewer, from a thread of its own that the render never waits for.

use std::io;
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use burnish_cli::Reel;
use burnish_core::film::{BLOCK, Film};
use tev_client::{PacketCreateImage, PacketUpdateImage, TevClient};

use crate::console::tell;
use crate::process::timed;

const CHANNELS: [&str; 3] = ["R", "G", "B"];
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LEAST_PAUSE: Duration = Duration::from_secs(1);
/// A pause is this many times as long as it took to develop the picture, so that a large frame takes no larger share.
const PAUSE_PER_PICTURE: u32 = 100;
/// How long the command stays, after all else is done, for the viewer to take the last picture.
const LINGER: Duration = Duration::from_millis(500);

pub struct Viewer {
    /// Dropping it asks for the last picture.
    rendering: Option<Sender<()>>,
    /// The thread drops its other end when it is done.
    streaming: Receiver<()>,
}

impl Viewer {
    pub fn start(address: String, name: String, reel: Arc<Reel>, is_quiet: bool) -> io::Result<Self> {
        let (rendering, has_ended) = mpsc::channel();
        let (is_alive, streaming) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let _is_alive = is_alive;
            let mut client = None;
            let mut pause = FIRST_PAUSE;
            let mut is_quiet = is_quiet;
            loop {
                let is_last = has_ended.recv_timeout(pause) != Err(RecvTimeoutError::Timeout);
                let connected = client.take().map_or_else(|| connect(&address, &name, &reel.film), Ok);
                match connected.and_then(|mut client| Ok((send(&mut client, &name, &reel.film)?, client))) {
                    Ok((took, open)) => (client, pause) = (Some(open), LEAST_PAUSE.max(took * PAUSE_PER_PICTURE)),
                    Err(cause) => {
                        pause = LEAST_PAUSE;
                        if !std::mem::replace(&mut is_quiet, true) {
                            tell(format_args!("note: no tev at {address} ({cause}); it can join at any time"));
                        }
                    }
                }
                if is_last {
                    return;
                }
            }
        })?;
        Ok(Self { rendering: Some(rendering), streaming })
    }

    /// Has the last picture sent while the outputs are written.
    pub fn end(&mut self) {
        self.rendering = None;
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.end();
        let _ = self.streaming.recv_timeout(LINGER);
    }
}

fn connect(address: &str, image_name: &str, film: &Film) -> io::Result<TevClient> {
    let mut client = TevClient::wrap(TcpStream::connect(address)?);
    let width = film.width();
    let height = film.height();
    client.send(PacketCreateImage { image_name, grab_focus: true, width, height, channel_names: &CHANNELS })?;
    Ok(client)
}

/// Returns how long it took to develop.
fn send(client: &mut TevClient, image_name: &str, film: &Film) -> io::Result<Duration> {
    let send_band = |band: usize| {
        let (pixels, took) = timed(|| film.picture_of_band(band));
        client.send(PacketUpdateImage {
            image_name,
            grab_focus: false,
            channel_names: &CHANNELS,
            channel_offsets: &[0, 1, 2],
            channel_strides: &[3; 3],
            x: 0,
            y: band as u32 * BLOCK,
            width: film.width(),
            height: pixels.len() as u32 / film.width(),
            data: pixels.as_flattened(),
        })?;
        Ok(took)
    };
    (0..film.band_count()).map(send_band).sum()
}

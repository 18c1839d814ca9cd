//! Drops files on a window as a file manager does, by the XDND protocol.

use std::path::PathBuf;

use rastrum_tests::Outcome;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, EventMask, PropMode, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use super::desktop::until;

const VERSION: u32 = 5;

pub fn drop_files(display: &str, target: u32, paths: &[PathBuf]) -> Outcome {
    let (server, screen) = x11rb::connect(Some(display))?;
    let atom = |name: &str| -> Outcome<u32> {
        Ok(server.intern_atom(false, name.as_bytes())?.reply()?.atom)
    };
    let (source, root) = (server.generate_id()?, server.setup().roots[screen].root);
    let class = WindowClass::INPUT_ONLY;
    server.create_window(0, source, root, 0, 0, 1, 1, 0, class, 0, &Default::default())?;
    server.set_selection_owner(source, atom("XdndSelection")?, x11rb::CURRENT_TIME)?;
    let send = |name: &str, [a, b, c, d]: [u32; 4]| -> Outcome {
        let message = ClientMessageEvent::new(32, target, atom(name)?, [source, a, b, c, d]);
        Ok(server.send_event(false, target, EventMask::NO_EVENT, message)?.check()?)
    };
    let (list_type, finished) = (atom("text/uri-list")?, atom("XdndFinished")?);
    send("XdndEnter", [VERSION << 24, list_type, 0, 0])?;
    send("XdndPosition", [0, 50 << 16 | 50, 0, atom("XdndActionCopy")?])?;

    let list: String = paths.iter().map(|path| format!("file://{}\r\n", path.display())).collect();
    until("the drop to be taken", || match server.poll_for_event()? {
        Some(Event::SelectionRequest(request)) => {
            let (requestor, property) = (request.requestor, request.property);
            let bytes = list.as_bytes();
            server.change_property8(PropMode::REPLACE, requestor, property, list_type, bytes)?;
            let answer = SelectionNotifyEvent {
                response_type: SELECTION_NOTIFY_EVENT,
                sequence: 0,
                time: request.time,
                requestor,
                selection: request.selection,
                target: list_type,
                property,
            };
            server.send_event(false, requestor, EventMask::NO_EVENT, answer)?;
            send("XdndDrop", [0; 4]).map(|()| None)
        }
        Some(Event::ClientMessage(message)) => Ok((message.type_ == finished).then_some(())),
        _ => Ok(None),
    })
}

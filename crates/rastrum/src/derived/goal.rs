//! Where flow leads in a set of cameras and times, for the command and Ray alike.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

const WORDS: [(&str, FlowGoal); 4] = [
    ("next-frame", FlowGoal::Frame(1)),
    ("previous-frame", FlowGoal::Frame(-1)),
    ("next-view", FlowGoal::View(1)),
    ("previous-view", FlowGoal::View(-1)),
];

/// The second state of every view. The steps are 1 for the next and -1 for the previous.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FlowGoal {
    /// The same camera, one step along the times.
    Frame(i8),
    /// Another camera at the same time. The first follows the last.
    View(i8),
    /// The same camera at these seconds.
    Time(f64),
}

impl FlowGoal {
    /// The default, where each camera is drawn at that many times.
    pub fn usual(frames: usize) -> Self {
        if frames > 1 { Self::Frame(1) } else { Self::View(1) }
    }

    /// The camera and the time, if that changes, of the second state of one `camera` of `cameras`
    /// at one `frame` of `times`. A step to another frame needs two times, and beyond either end
    /// is as long as the last one.
    pub fn second_state(
        self,
        (camera, cameras): (usize, usize),
        (frame, times): (usize, &[f64]),
    ) -> (usize, Option<f64>) {
        match self {
            Self::View(step) => {
                ((camera + cameras).wrapping_add_signed(step.into()) % cameras, None)
            }
            Self::Time(seconds) => (camera, Some(seconds)),
            Self::Frame(step) => {
                let at = |step: i8| times.get(frame.wrapping_add_signed(step.into())).copied();
                (camera, at(step).or_else(|| Some(2.0 * times[frame] - at(-step)?)))
            }
        }
    }
}

impl FromStr for FlowGoal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = WORDS.iter().find(|(word, _)| *word == text).map(|&(_, goal)| goal);
        let seconds = text.trim().parse().ok().filter(|seconds: &f64| seconds.is_finite());
        named.or(seconds.map(Self::Time)).ok_or_else(|| {
            let words = WORDS.map(|(word, _)| word).join(", ");
            Error::Invalid(format!("write {words} or a time in seconds"))
        })
    }
}

impl fmt::Display for FlowGoal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, WORDS.iter().find(|(_, goal)| goal == self)) {
            (Self::Time(seconds), _) => seconds.fmt(formatter),
            (_, named) => formatter.write_str(named.ok_or(fmt::Error)?.0),
        }
    }
}

#[test]
fn views_wrap_around_and_times_go_on() {
    let from = |text: &str, camera, frame| {
        let goal: FlowGoal = text.parse().unwrap();
        assert_eq!(goal.to_string(), text);
        goal.second_state((camera, 3), (frame, &[1.0, 2.0, 4.0]))
    };
    assert_eq!([from("next-view", 2, 1), from("previous-view", 0, 1)], [(0, None), (2, None)]);
    assert_eq!([0, 2].map(|at| from("next-frame", 1, at)), [(1, Some(2.0)), (1, Some(6.0))]);
    assert_eq!([0, 2].map(|at| from("previous-frame", 1, at)), [(1, Some(0.0)), (1, Some(2.0))]);
    assert_eq!(from("-0.25", 1, 0), (1, Some(-0.25)));
    assert!("inf".parse::<FlowGoal>().is_err());
}

//! Decides which of two variants is faster, from launches that each of them runs in turn.

/// Each side runs at most this many launches.
const MOST_SAMPLES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Champion,
    Challenger,
}

/// The seconds that each side has taken for one work-item.
#[derive(Default)]
pub(super) struct Trial {
    champion: Vec<f64>,
    challenger: Vec<f64>,
}

impl Trial {
    /// Turns follow the Thue–Morse sequence. A program that alternates between a long launch and a short one,
    /// or gets slower with time, then gives both sides the same work.
    pub fn next_side(&self) -> Side {
        let turn = self.champion.len() + self.challenger.len();
        if turn.count_ones().is_multiple_of(2) { Side::Challenger } else { Side::Champion }
    }

    /// Adds a sample, and gives the winner once there is one. A clear result needs few launches, and a
    /// draw goes to the champion.
    pub fn record(&mut self, side: Side, seconds: f64) -> Option<Side> {
        let own = if side == Side::Champion { &mut self.champion } else { &mut self.challenger };
        own.insert(own.partition_point(|&other| other < seconds), seconds);

        let Self { champion, challenger } = self;
        let samples = champion.len().min(challenger.len());
        if samples < 2 {
            return None;
        }
        // Noise only ever adds time, so the least samples are the truest.
        if challenger[0] > 1.25 * champion[0] {
            return Some(Side::Champion);
        }
        let median = |sorted: &[f64]| sorted[(sorted.len() - 1) / 2];
        let ratio = median(challenger) / median(champion);
        // Mann and Whitney's statistic: the share of all pairs in which the challenger was faster.
        let faster = |time: &f64| champion.iter().filter(|&other| time < other).count();
        let wins = challenger.iter().map(faster).sum::<usize>() as f64
            / (champion.len() * challenger.len()) as f64;
        match samples {
            4.. if wins == 1.0 && ratio < 0.9 => Some(Side::Challenger),
            MOST_SAMPLES.. if wins >= 0.75 && ratio < 0.97 => Some(Side::Challenger),
            MOST_SAMPLES.. => Some(Side::Champion),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner and the launches it took, if the challenger needs `ratio` of the time for `work(launch)`.
    fn outcome(ratio: f64, work: impl Fn(usize) -> f64) -> (Side, usize) {
        let mut trial = Trial::default();
        let mut launch = |number| {
            let side = trial.next_side();
            let factor = if side == Side::Challenger { ratio } else { 1.0 };
            Some((trial.record(side, factor * work(number))?, number + 1))
        };
        (0..).find_map(&mut launch).unwrap()
    }

    #[test]
    fn a_clear_result_is_quick_and_a_draw_keeps_the_champion() {
        assert_eq!(outcome(2.0, |_| 1.0), (Side::Champion, 4));
        assert_eq!(outcome(0.5, |_| 1.0), (Side::Challenger, 8));
        assert_eq!(outcome(0.95, |_| 1.0), (Side::Challenger, 16));
        assert_eq!(outcome(0.99, |_| 1.0), (Side::Champion, 16));
    }

    #[test]
    fn uneven_launches_do_not_make_a_slower_challenger_win() {
        assert_eq!(outcome(1.1, |launch| [1.0, 9.0][launch % 2]).0, Side::Champion);
        assert_eq!(outcome(1.1, |launch| [9.0, 1.0][launch % 2]).0, Side::Champion);
        assert_eq!(outcome(1.1, |launch| 1.0 + launch as f64).0, Side::Champion);
        assert_eq!(outcome(1.1, |launch| 100.0 - launch as f64).0, Side::Champion);
    }

    #[test]
    fn a_cold_first_launch_does_not_make_a_faster_challenger_lose() {
        let work = |launch| if launch == 0 { 50.0 } else { 1.0 };
        assert_eq!(outcome(0.8, work).0, Side::Challenger);
    }
}

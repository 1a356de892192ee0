//! The names under which each forge's address and credentials are set or stored.

use crate::model::Forge;

pub(crate) struct Variables {
    /// Each of the others starts with this.
    pub prefix: &'static str,
    pub url: &'static str,
    /// With one of these, sync reads the forge. The first is the plain token.
    pub sync: &'static [&'static str],
    /// The id and the secret of the application through which people sign in.
    pub sign_in: [&'static str; 2],
    pub webhook_secret: &'static str,
    /// The set-up stores these: whose members may sign in, and who is an admin.
    pub organisation: &'static str,
    pub admin: &'static str,
}

macro_rules! variables {
    ($prefix:literal, $url:literal $(, $more:literal)*) => {
        Variables {
            prefix: $prefix,
            url: concat!($prefix, $url),
            sync: &[concat!($prefix, "TOKEN") $(, $more)*],
            sign_in: [concat!($prefix, "CLIENT_ID"), concat!($prefix, "CLIENT_SECRET")],
            webhook_secret: concat!($prefix, "WEBHOOK_SECRET"),
            organisation: concat!($prefix, "APP_ORGANISATION"),
            admin: concat!($prefix, "APP_USER"),
        }
    };
}

impl Variables {
    pub(crate) fn of(forge: Forge) -> &'static Self {
        match forge {
            Forge::GitHub => &variables!(
                "GITHUB_",
                "API_URL",
                "GH_TOKEN",
                "GITHUB_APP_ID",
                "GITHUB_APP_PRIVATE_KEY",
                "GITHUB_APP_PRIVATE_KEY_FILE"
            ),
            Forge::Gitea => &variables!("GITEA_", "URL"),
            Forge::GitLab => &variables!("GITLAB_", "URL"),
        }
    }

    pub(crate) fn token(&self) -> &'static str {
        self.sync[0]
    }
}

//! Lets an admin stop using the settings file.

use super::edit::apply_soon;
use crate::ingest::ApplySettings;
use crate::settings::SettingsFile;
use crate::store::{jobs, settings};
use crate::web::Error;
use crate::web::confirmation::{Confirmed, Done};
use crate::web::request_context::RequestContext;

/// The file's values stay in force as stored ones, so that no setting is switched off by this.
pub(super) async fn stop_using(request: RequestContext) -> Result<Confirmed, Error> {
    let mut transaction = request.app.db.primary().begin().await?;
    let layers = settings::lock(&mut transaction).await?;
    let values = layers.merged().map_err(anyhow::Error::from)?.set_sections();
    for section in layers.file.keys() {
        let value = values.get(section);
        if value != layers.stored.get(section) {
            let author = request.viewer.login.as_deref();
            settings::record(&mut transaction, author, section, value).await?;
            settings::put(&mut transaction, section, value).await?;
        }
    }
    settings::set_file(&mut transaction, &SettingsFile::default()).await?;
    jobs::enqueue(&mut *transaction, &[ApplySettings::now()]).await?;
    transaction.commit().await?;
    apply_soon(&request.app.db).await;
    Ok(Done::SettingChanged.then("/settings/history"))
}

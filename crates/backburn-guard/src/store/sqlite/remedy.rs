//! What a person can do about a store that fails.

use std::io::{self, ErrorKind};

use rusqlite::ErrorCode;

use crate::store::Failure;

const FULL: &str = "Free some space on its disk, and try again";
const READ_ONLY: &str = "Let this user write the file, the files beside it and their folder, and start backburn again";
const LOCKED: &str = "Another program is holding it, such as a `sqlite3` shell or a suspended backburn. End that one";
const DISK: &str = "Check that its disk works and has room, and that no quota or file size limit is reached";
const DAMAGED: &str = "Stop backburn and restore it from a backup. Or move it away with its -key, -wal and -shm \
                       files, and start new conversations, since what the agents have read is then forgotten";

pub fn explain(cause: &Failure) -> String {
    let code = cause.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
    let remedy = match (code, cause.downcast_ref::<io::Error>().map(io::Error::kind)) {
        (Some(ErrorCode::DiskFull), _) | (_, Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded)) => FULL,
        (Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied), _)
        | (_, Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)) => READ_ONLY,
        (Some(ErrorCode::DatabaseBusy), _) => LOCKED,
        (Some(ErrorCode::SystemIoFailure), _) => DISK,
        (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _) => DAMAGED,
        _ => return cause.to_string(),
    };
    format!("{cause}. {remedy}")
}

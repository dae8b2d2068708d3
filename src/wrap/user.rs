//! The user that the command runs as.

use std::ffi::{CString, OsStr};
use std::io;
use std::path::PathBuf;
use std::str::FromStr;

use nix::unistd::{self, Gid, Uid, geteuid, getgrouplist};

#[derive(Clone, Debug)]
pub(crate) struct User {
    name: String,
    home: PathBuf,
    pub(crate) uid: u32,
    pub(crate) gid: u32,
    /// They give access to the GPU on many systems, as `video` and `render` do.
    groups: Vec<Gid>,
}

impl FromStr for User {
    type Err = String;

    /// A name, or else an id.
    fn from_str(text: &str) -> Result<User, String> {
        let mut found = unistd::User::from_name(text);
        if let (Ok(None), Ok(id)) = (&found, text.parse()) {
            found = unistd::User::from_uid(Uid::from_raw(id));
        }
        let cannot_look = |error| format!("the user cannot be looked up: {error}");
        let entry = found.map_err(cannot_look)?.ok_or("there is no such user")?;
        if !geteuid().is_root() && geteuid() != entry.uid {
            return Err("only root can run a command as another user. Use sudo".to_owned());
        }
        let name = CString::new(entry.name.as_str()).unwrap_or_default();
        Ok(User {
            groups: getgrouplist(&name, entry.gid).map_err(cannot_look)?,
            name: entry.name,
            home: entry.dir,
            uid: entry.uid.as_raw(),
            gid: entry.gid.as_raw(),
        })
    }
}

impl User {
    /// Then there is nothing to change.
    pub(crate) fn is_us(&self) -> bool {
        geteuid().as_raw() == self.uid
    }

    /// Those that sudo has set for root.
    pub(super) fn variables(&self) -> [(&str, &OsStr); 3] {
        [
            ("HOME", self.home.as_os_str()),
            ("USER", self.name.as_ref()),
            ("LOGNAME", self.name.as_ref()),
        ]
    }

    /// Between fork and exec. There is no way back.
    pub(super) fn assume(&self) -> io::Result<()> {
        unistd::setgroups(&self.groups)?;
        unistd::setgid(Gid::from_raw(self.gid))?;
        unistd::setuid(Uid::from_raw(self.uid))?;
        Ok(())
    }
}
